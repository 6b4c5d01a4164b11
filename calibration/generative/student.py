"""Which judges can teach, and the spec of the judge that learns from one."""

from typing import Any

from pydantic_core import PydanticSerializationError

from ...judge import Judge, SpecError
from ...judge.llm.base import LLMJudge
from ...judge.llm.reference import Reference
from ...judge.llm.rubric import Rubric
from ...judge.llm.turns import Turns
from ...judge.providers.settings import ModelSettings


def as_teacher(judge: Judge | None) -> LLMJudge:
    if not isinstance(judge, Reference | Rubric | Turns):
        got = "there is none" if judge is None else f"this one is of type {judge.name}"
        raise SpecError(
            "a generative model learns from a teacher (--teacher) of type reference, rubric or "
            f"turns, and {got}"
        )
    student_spec(judge)  # Fails before the training if a tool cannot be written to a spec.
    return judge


def student_spec(teacher: LLMJudge) -> dict[str, Any]:
    """How the teacher judges, with nothing of which model it is or how that is reached."""
    try:
        spec = teacher.model_dump(mode="json", exclude_defaults=True)
    except PydanticSerializationError as error:
        raise SpecError(f"the teacher's tools cannot be written to a spec: {error}") from None
    own = {name: value for name, value in spec.items() if name not in ModelSettings.model_fields}
    if isinstance(teacher, Turns):  # The student knows one wording, whatever the default becomes.
        own["question"] = teacher.question
    return {"type": own.pop("type"), "model": "hf/.", **own}
