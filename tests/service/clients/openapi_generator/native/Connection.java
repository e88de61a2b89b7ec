import org.openapitools.client.ApiClient;

class Connection {
  static ApiClient open(String url, String key) {
    var client = new ApiClient();
    client.updateBaseUri(url);
    return client.setRequestInterceptor(request -> request.header("Authorization", "Bearer " + key));
  }
}
