// Upload, train, predict and read an error, with openapi-generator's `go` client.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"

	api "example/wagwalsh"
)

func ok[T any](value T, _ *http.Response, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	configuration := api.NewConfiguration()
	configuration.Servers = api.ServerConfigurations{{URL: "http://127.0.0.1:8000"}}
	if url := os.Getenv("WAGWALSH_URL"); url != "" {
		configuration.Servers[0].URL = url
	}
	client := api.NewAPIClient(configuration)
	ctx := context.WithValue(context.Background(), api.ContextAccessToken, os.Getenv("WAGWALSH_API_KEY"))

	table, err := os.Open("iris.csv")
	if err != nil {
		log.Fatal(err)
	}
	dataset := ok(client.DatasetsAPI.UploadDataset(ctx).File(table).
		Missing([]string{"-999", "-1"}).Kinds(map[string]string{"target": "categorical"}).Execute())
	fmt.Println(dataset.NRows, "rows,", dataset.Columns[0].NMissing, "missing")

	spec := api.JobCreate{
		DatasetId: dataset.Id,
		Target:    "target",
		Algorithm: api.PtrString("walsh_mlp"),
		Params:    &api.Params{NHidden: api.PtrInt64(16)},
	}
	job := ok(client.JobsAPI.CreateJob(ctx).JobCreate(spec).Execute())
	for job.Status == "queued" || job.Status == "running" {
		job = ok(client.JobsAPI.GetJob(ctx, job.Id).Wait(30).Execute())
	}
	fmt.Println(job.Status)

	row := map[string]any{"sepal_length": 5.0, "sepal_width": nil, "petal_length": 1.5, "petal_width": 0.2}
	request := api.PredictRequest{Rows: []map[string]any{row}}
	reply := ok(client.PredictionsAPI.Predict(ctx, job.GetModelId()).PredictRequest(request).Execute())
	fmt.Println(reply.Predictions[0].Label)

	spec.Target = "species"
	_, _, err = client.JobsAPI.CreateJob(ctx).JobCreate(spec).Execute()
	var refusal *api.GenericOpenAPIError
	if errors.As(err, &refusal) {
		problem := refusal.Model().(api.Problem)
		fmt.Println(problem.Status, problem.Detail)
	}
}
