# Debian has OkHttp 3 without its logger, and no GsonFire. None of this depends on the document.
s/RequestBody\.create\(([^,]+), (.+)\);/RequestBody.create(\2, \1);/
s/addPart\(partHeaders, RequestBody\.create\(mediaType\), file\)/addPart(partHeaders, RequestBody.create(mediaType, file))/
/public ApiClient setDebugging/,/^    \}/d
/HttpLoggingInterceptor/d
/import io\.gsonfire/d
/GsonFireBuilder/d
s/fireBuilder\.createGsonBuilder/new GsonBuilder/
