"""The protocol's messages. Unknown fields and parameters are ignored, as other servers do."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, SkipValidation, StrictBool, StrictInt

from wagwalsh.schema.labels import LabelType
from wagwalsh_service.predictions.schemas import PositiveClass, Threshold

Datatype = Literal[
    "BOOL",
    "UINT8",
    "UINT16",
    "UINT32",
    "UINT64",
    "INT8",
    "INT16",
    "INT32",
    "INT64",
    "FP16",
    "FP32",
    "FP64",
    "BYTES",
]
OutputName = Literal["label", "probabilities", "warnings"]
Size = Annotated[StrictInt, Field(ge=0, le=2**31)]


class InputParameters(BaseModel):
    binary_data_size: Size | None = Field(
        default=None, description="This tensor's length in the bytes that follow the JSON."
    )


class InputTensor(BaseModel):
    """One named column, or a matrix of all columns in the order of the model's metadata."""

    name: str
    shape: list[Size] = Field(min_length=1, max_length=2)
    datatype: Datatype
    parameters: InputParameters | None = None
    data: SkipValidation[list[Any] | None] = Field(
        default=None, description="The values, flat in row-major order or nested."
    )


class OutputParameters(BaseModel):
    binary_data: StrictBool | None = Field(
        default=None, description="Whether to send this output as bytes after the JSON."
    )
    classification: Literal[0] = Field(
        default=0, description="The classification extension is not offered: ask for `label`."
    )


class RequestedOutput(BaseModel):
    name: OutputName
    parameters: OutputParameters | None = None


class InferenceParameters(BaseModel):
    binary_data_output: StrictBool = Field(
        default=False, description="Whether outputs are sent as bytes after the JSON."
    )
    strict: StrictBool = Field(default=False, description="Refuse rows that would get a warning.")
    positive_class: PositiveClass = None
    threshold: Threshold = None


class InferenceRequest(BaseModel):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "inputs": [
                        {"name": "age", "shape": [2], "datatype": "FP64", "data": [34, 51]},
                        {"name": "plan", "shape": [2], "datatype": "BYTES", "data": ["a", "b"]},
                    ]
                }
            ]
        }
    )

    id: str | None = Field(default=None, max_length=1000, description="Repeated in the reply.")
    parameters: InferenceParameters | None = None
    inputs: list[InputTensor] = Field(min_length=1, max_length=100_000)
    outputs: list[RequestedOutput] | None = Field(
        default=None, max_length=3, description="By default, all of them."
    )


class OutputTensor(BaseModel):
    name: OutputName
    shape: list[int]
    datatype: Datatype
    parameters: InputParameters | None = None
    data: list[str | float] | None = Field(default=None, description="Flat, in row-major order.")


class ReplyParameters(BaseModel):
    classes: str = Field(description="A JSON list: the class of each column of `probabilities`.")
    target: str = Field(description="The column that the model predicts.")
    label_type: LabelType | None = Field(
        default=None, description="The type that the target had. Absent for a model of 0.1.0."
    )
    positive_class: str | None = Field(default=None, description="Present with `threshold`.")
    threshold: float | None = Field(default=None, description="Present if one set the labels.")
    rows_with_warnings: int | None = Field(
        default=None, description="Present if any row has one. The output `warnings` lists them."
    )
    first_warning: str | None = Field(default=None, description="Present if any row has one.")


class InferenceResponse(BaseModel):
    model_name: str = Field(description="The id or alias that was asked for.")
    model_version: str = Field(description="The id of the model that answered.")
    id: str | None = None
    parameters: ReplyParameters
    outputs: list[OutputTensor]


class TensorMetadata(BaseModel):
    name: str
    datatype: Datatype
    shape: list[int] = Field(description="-1 stands for the number of rows.")


class ModelProperties(BaseModel):
    algorithm: str
    classes: str = Field(description="A JSON list: the class of each column of `probabilities`.")


class ModelMetadata(BaseModel):
    name: str
    versions: list[str] = Field(description="The model's id, which is its only version.")
    platform: str
    inputs: list[TensorMetadata] = Field(description="The columns, in a matrix's order.")
    outputs: list[TensorMetadata]
    properties: ModelProperties


class ModelReadiness(BaseModel):
    name: str
    ready: bool


class ServerMetadata(BaseModel):
    name: str
    version: str
    extensions: list[str]


class ServerLiveness(BaseModel):
    live: bool


class ServerReadiness(BaseModel):
    ready: bool


class InferenceError(BaseModel):
    """The shape of every error under /v2."""

    error: str = Field(description="What went wrong, and what to do about it.")
