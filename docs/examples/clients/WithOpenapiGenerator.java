// Upload, train, predict and read an error, with openapi-generator's `java` client, `native` library.
import java.io.File;
import java.util.List;
import java.util.Map;
import org.openapitools.client.*;
import org.openapitools.client.api.*;
import org.openapitools.client.model.*;

public class WithOpenapiGenerator {
  public static void main(String[] arguments) throws Exception {
    var client = new ApiClient();
    client.updateBaseUri(System.getenv().getOrDefault("WAGWALSH_URL", "http://127.0.0.1:8000"));
    var key = System.getenv().getOrDefault("WAGWALSH_API_KEY", "none");
    client.setRequestInterceptor(request -> request.header("Authorization", "Bearer " + key));

    var upload = DatasetsApi.APIUploadDatasetRequest.newBuilder()
        ._file(new File("iris.csv"))
        .names(List.of()) // This client cannot take null for a list.
        .missing(List.of("-999", "-1"))
        .kinds(Map.of("target", "categorical"));
    var dataset = new DatasetsApi(client).uploadDataset(upload.build());
    System.out.printf("%d rows, %d missing%n", dataset.getnRows(), dataset.getColumns().get(0).getnMissing());

    var jobs = new JobsApi(client);
    var spec = new JobCreate()
        .datasetId(dataset.getId())
        .target("target")
        .algorithm(JobCreate.AlgorithmEnum.WALSH_MLP)
        .params(new Params().nHidden(16L));
    var job = jobs.createJob(spec, (String) null);
    while (job.getStatus() == Job.StatusEnum.QUEUED || job.getStatus() == Job.StatusEnum.RUNNING) {
      job = jobs.getJob(job.getId(), 30.0);
    }
    System.out.println(job.getStatus());

    Map<String, Object> row = Map.of("sepal_length", 5.0, "sepal_width", 3.4, "petal_length", 1.5, "petal_width", 0.2);
    var reply = new PredictionsApi(client).predict(job.getModelId(), new PredictRequest().addRowsItem(row));
    System.out.println(reply.getPredictions().get(0).getLabel());

    try {
      jobs.createJob(spec.target("species"), (String) null);
    } catch (ApiException error) {
      var problem = client.getObjectMapper().readValue(error.getResponseBody(), Problem.class);
      System.out.println(problem.getStatus() + " " + problem.getDetail());
    }
  }
}
