"""Grades on the user's own scales, as a JSON object."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .json_object import Form
from .scale import Scale


@dataclass(frozen=True)
class GradeForm(Form):
    """A grade outside its scale is read too, so that it is undecided rather than a fault."""

    def _fields_of(self, value: Mapping[str, Any]) -> dict[str, str] | None:
        if not all(isinstance(value.get(name), str | int | float) for name in self.scales):
            return None
        reasons = {n: str(value.get(n) or "").strip() for n in self.fields if n not in self.scales}
        return reasons | {name: scale.spelt(value[name]) for name, scale in self.scales.items()}


def grade_form(scales: Mapping[str, Scale], explain: bool) -> GradeForm:
    fields = {name: scale.labels for name, scale in scales.items()}
    wording = [f'"{name}": {scale.wording}' for name, scale in scales.items()]
    if explain:
        fields = {"reason": (), **fields}
        wording.insert(0, '"reason": one short sentence of evidence')
    return GradeForm(fields, "{" + ", ".join(wording) + "}", scales)
