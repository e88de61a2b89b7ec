// Compiled, never run: the generated types must refuse wrong requests and accept short ones.
import type { components } from "./wagwalsh.js";

type Schemas = components["schemas"];

export const shortest = [
  { dataset_id: "d", target: "y" } satisfies Schemas["JobCreate"],
  { dataset_id: "d", target: "y", sweep: {} } satisfies Schemas["JobCreate"],
  { dataset_id: "d" } satisfies Schemas["ScoringCreate"],
  { columns: ["a", "b"], data: [[1, null]] } satisfies Schemas["PredictRequest"],
  { inputs: [], parameters: { strict: true } } satisfies Schemas["InferenceRequest"],
];

export const wrong: Schemas["JobCreate"][] = [
  // @ts-expect-error: no target
  { dataset_id: "d" },
  // @ts-expect-error: no such algorithm
  { dataset_id: "d", target: "y", algorithm: "forest" },
  // @ts-expect-error: no such parameter
  { dataset_id: "d", target: "y", params: { depth: 3 } },
  // @ts-expect-error: no such vote
  { dataset_id: "d", target: "y", params: { weighting: "best" } },
];
