// What `check_hard_cases` expects.
package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"reflect"
	"strings"

	api "example/wagwalsh"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func ok[T any](value T, _ *http.Response, err error) T { return must(value, err) }

func main() {
	configuration := api.NewConfiguration()
	configuration.Servers = api.ServerConfigurations{{URL: os.Getenv("WAGWALSH_URL")}}
	client := api.NewAPIClient(configuration)
	jobs, models := client.JobsAPI, client.ModelsAPI
	ctx := context.WithValue(context.Background(), api.ContextAccessToken, os.Getenv("WAGWALSH_API_KEY"))

	dataset := ok(client.DatasetsAPI.UploadDataset(ctx).File(must(os.Open("commas.csv"))).
		Header(false).Separator(";").Names([]string{"a,b", "größe", "y"}).
		Missing([]string{"1,000", "-1"}).Kinds(map[string]string{"a,b": "categorical"}).Execute())
	job := ok(jobs.CreateJob(ctx).JobCreate(api.JobCreate{
		DatasetId:   dataset.Id,
		Target:      "y",
		Algorithm:   api.PtrString("walsh_mlp"),
		Preset:      api.PtrString("paper"),
		Params:      &api.Params{NHidden: api.PtrInt64(2)},
		Seed:        api.PtrInt64(1<<32 - 1),
		ClassWeight: map[string]float64{"p": 2},
	}).Execute())
	fmt.Println(ok(jobs.CancelJob(ctx, job.Id).Execute()).Id)

	latest, shapes := map[string]api.Job{}, []string{}
	for _, each := range ok(jobs.ListJobs(ctx).Kind("all").Limit(1000).Execute()).Items {
		latest[each.Kind] = each
	}
	for _, kind := range []string{"comparison", "outcomes", "scoring"} {
		result := latest[kind].Result.Get().GetActualInstanceValue()
		shapes = append(shapes, kind+":"+reflect.TypeOf(result).Name())
	}
	fmt.Println(strings.Join(shapes, " "))

	request := api.PredictRequest{Rows: []map[string]any{{"account": int64(1<<53 + 1)}}}
	request.SetPositiveClass("odd")
	request.SetThreshold(0.123456789012)
	reply := ok(client.PredictionsAPI.Predict(ctx, "accounts").PredictRequest(request).Execute())
	fmt.Println(reply.Predictions[0].Label, reply.Decision.Get().GetThreshold())

	fmt.Println(len(must(io.ReadAll(ok(models.DownloadModelFile(ctx, "walsh").Execute())))))
	scored := ok(jobs.GetJobResult(ctx, latest["scoring"].Id).Format("parquet").Execute())
	fmt.Println(string(must(io.ReadAll(scored))[:4]))

	ok(models.GetModel(ctx, "walsh").Execute())
	ok(models.GetModelWalsh(ctx, "walsh").Pairs(true).Execute())
	ok(models.GetModelWeights(ctx, "wagged").Execute())
	ok(models.GetModelDrift(ctx, "wagged").Execute())
	for _, model := range []string{"walsh", "wagged"} {
		update := api.AliasUpdate{}
		update.SetModelId(model)
		ok(client.AliasesAPI.SetAlias(ctx, "moved").AliasUpdate(update).Execute())
	}
	ok(client.AliasesAPI.RollBackAlias(ctx, "moved").Execute())

	var later api.JobProgress
	added := `{"stage": "", "done": 0, "total": 0, "seconds_left": null, "queue_position": null, "added": 1}`
	must(later, later.UnmarshalJSON([]byte(added)))
}
