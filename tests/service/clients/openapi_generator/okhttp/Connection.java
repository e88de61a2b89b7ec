import org.openapitools.client.ApiClient;

class Connection {
  static ApiClient open(String url, String key) {
    var client = new ApiClient().setBasePath(url).setReadTimeout(0);
    client.setBearerToken(key);
    return client;
  }
}
