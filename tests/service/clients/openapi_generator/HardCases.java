// What `check_hard_cases` expects, from either library.
import java.io.File;
import java.nio.file.Files;
import java.util.*;
import org.openapitools.client.*;
import org.openapitools.client.api.*;
import org.openapitools.client.model.*;

public class HardCases {
  public static void main(String[] arguments) throws Exception {
    var client = Connection.open(System.getenv("WAGWALSH_URL"), System.getenv("WAGWALSH_API_KEY"));
    var jobs = new JobsApi(client);
    var models = new ModelsApi(client);

    var dataset = new DatasetsApi(client).uploadDataset(
        new File("commas.csv"), null, ";", null, null, false, null, List.of("a,b", "größe", "y"), null,
        null, null, List.of("1,000", "-1"), null, null, null, Map.of("a,b", "categorical"));
    var spec = new JobCreate()
        .datasetId(dataset.getId())
        .target("y")
        .algorithm(JobCreate.AlgorithmEnum.WALSH_MLP)
        .preset(JobCreate.PresetEnum.PAPER)
        .params(new Params().nHidden(2L))
        .seed((1L << 32) - 1)
        .classWeight(Map.of("p", 2));
    System.out.println(jobs.cancelJob(jobs.createJob(spec, (String) null).getId()).getId());

    var shapes = new TreeSet<String>();
    String scoring = null;
    for (var job : jobs.listJobs(null, "all", null, 1000L, null).getItems()) {
      if (job.getResult() == null) continue;
      shapes.add(job.getKind() + ":" + job.getResult().getActualInstance().getClass().getSimpleName());
      if (job.getKind() == Job.KindEnum.SCORING) scoring = job.getId();
    }
    System.out.println(String.join(" ", shapes));

    var request = new PredictRequest()
        .addRowsItem(Map.of("account", (1L << 53) + 1))
        .positiveClass("odd")
        .threshold(0.123456789012);
    var reply = new PredictionsApi(client).predict("accounts", request);
    System.out.println(reply.getPredictions().get(0).getLabel() + " " + reply.getDecision().getThreshold());

    System.out.println(models.downloadModelFile("walsh").length());
    var scored = Files.readAllBytes(jobs.getJobResult(scoring, "parquet").toPath());
    System.out.println(new String(scored, 0, 4));

    models.getModel("walsh");
    models.getModelWalsh("walsh", true, null, null);
    models.getModelWeights("wagged");
    models.getModelDrift("wagged", null);
    var aliases = new AliasesApi(client);
    for (var model : List.of("walsh", "wagged")) aliases.setAlias("moved", new AliasUpdate().modelId(model));
    aliases.rollBackAlias("moved", null, null);
  }
}
