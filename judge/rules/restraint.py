"""Whether a patch does what was asked and no more."""

from collections import Counter
from typing import Self

from pydantic import Field, model_validator

from ...parsers import DataError, Rollout
from ...parsers.diffs.compare import compare_files
from ...parsers.diffs.records import UNNAMED, Patch, UnreadablePatchError
from ...parsers.diffs.unified import read_diff
from ..score import Score
from .base import RuleJudge
from .restraint_findings import Finding, Kind, Task, changes_something, find
from .restraint_input import cell, files_in, written_file, written_text

_MAX_CHARACTERS = 2_000_000
_MAX_LISTED = 100
_WEAKENED = 0.1  # Patches that weaken tests score below this, and all others above.


class Restraint(RuleJudge):
    """Scores a patch higher the less it does beyond its task. Put it behind a `gate` on tests.

    The score's `details` has the `costs` by kind, and the 100 most serious `findings` with their
    path and text.

    >>> from fairturn.parsers import read_rollout
    >>> fix = "--- a/f.py\\n+++ b/f.py\\n@@ -1 +1 @@\\n-x = 1\\n+x = 2\\n"
    >>> Restraint().run([read_rollout("Make x 2.", fix, reference=fix)])[0].value
    1.0
    """

    patch_column: str | None = None
    """The column that holds the diff, for agents that edit through tools. If unset, the diff is
    read from the completion.
    """
    before_column: str | None = None
    """The column that holds the files before the edit: one text, or a mapping from path to text."""
    after_column: str | None = None
    """The column that holds the files after the edit. A path that is left out was deleted. If only
    `before_column` is set, the completion's fenced code is the new text of the one file.
    """
    use_reference: bool = True
    """Whether to compare the patch with the row's reference, if it has one. The reference must be a
    diff, or the new text of the one file. Of several references, the best score counts.
    """
    allow: list[str] = Field(default_factory=list)
    """Glob patterns of paths that count as requested."""
    ignore: list[Kind] = Field(default_factory=list)
    """The kinds of finding that cost nothing, such as `comment` for a task on documentation. `size`
    cannot be ignored.
    """
    scale: float = Field(default=20.0, gt=0, allow_inf_nan=False)
    """The total cost, in lines, at which a patch loses half of what it can lose."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.patch_column and self.before_column:
            raise ValueError("give patch_column or before_column, not both")
        if self.after_column and not self.before_column:
            raise ValueError("after_column needs before_column")
        if "size" in self.ignore:
            raise ValueError("size cannot be ignored, or padding could pay: raise scale instead")
        return self

    def check(self, rollout: Rollout) -> None:
        if self.patch_column and not isinstance(cell(rollout, self.patch_column), str | None):
            raise DataError(f"column {self.patch_column!r} must hold a diff as text")
        if self.after_column:
            files_in(rollout, self.after_column)
        if self.before_column:
            if len(files_in(rollout, self.before_column)) != 1 and not self.after_column:
                raise DataError(f"without after_column, {self.before_column!r} must hold one file")
        self._references(rollout)

    def _score(self, rollout: Rollout) -> Score:
        self.check(rollout)
        try:
            patch = self._patch(rollout)
        except UnreadablePatchError as error:
            return Score(value=0.0, reason=f"the patch is unreadable: {error}")
        if not patch:
            return Score(value=0.0, reason="the patch is empty, or is not a diff")
        prompt = "\n".join(message.text for message in rollout.prompt)
        tasks = [Task(prompt, self.allow, r) for r in self._references(rollout) or [None]]
        return max((self._against(patch, task) for task in tasks), key=lambda s: s.value or 0)

    def _against(self, patch: Patch, task: Task) -> Score:
        findings = [finding for finding in find(patch, task) if finding.kind not in self.ignore]
        findings.sort(key=lambda finding: (finding.kind != "weakened_test", -finding.cost))
        costs: dict[str, float] = {}
        for finding in findings:
            costs[finding.kind] = costs.get(finding.kind, 0) + finding.cost
        share = self.scale / (self.scale + sum(costs.values()))
        value = _WEAKENED * share if "weakened_test" in costs else 1 - (1 - _WEAKENED) * (1 - share)
        reason = _summary(findings) or "nothing beyond what was asked"
        comments = "comment" in self.ignore
        cosmetic_task = "whitespace" in self.ignore or (
            task.reference and not changes_something(task.reference, comments)
        )
        if not cosmetic_task and not changes_something(patch, comments):
            value, reason = 0.0, f"the patch changes only layout or comments; {reason}"
        listed = [f._replace(text=f.text.strip()[:120])._asdict() for f in findings[:_MAX_LISTED]]
        return Score(value=value, reason=reason, details={"costs": costs, "findings": listed})

    def _patch(self, rollout: Rollout) -> Patch:
        if not self.before_column:
            text = cell(rollout, self.patch_column) if self.patch_column else written_text(rollout)
            _refuse_if_huge(len(text or ""))
            return read_diff(text or "")
        before = files_in(rollout, self.before_column)
        if self.after_column:
            after = files_in(rollout, self.after_column)
        else:
            text = written_file(written_text(rollout))
            after = dict.fromkeys(before, text) if text.strip() else {}
        _refuse_if_huge(sum(len(text) for path, text in after.items() if text != before.get(path)))
        return compare_files(before, after) if any(map(str.strip, after.values())) else {}

    def _references(self, rollout: Rollout) -> list[Patch]:
        patches = []
        for text in filter(str.strip, rollout.references if self.use_reference else ()):
            try:
                patch = read_diff(text)
            except UnreadablePatchError:
                patch = {}
            if not patch and self.before_column:
                if len(before := files_in(rollout, self.before_column)) == 1:
                    patch = compare_files(before, dict.fromkeys(before, written_file(text)))
            if not patch:
                raise DataError(
                    "the reference is not a patch that changes something: if it serves another "
                    "judge, set use_reference: false on the restraint judge"
                )
            if self.before_column and len(patch) == 1:
                if UNNAMED in files_in(rollout, self.before_column):
                    patch = dict.fromkeys([UNNAMED], *patch.values())
            patches.append(patch)
        return patches


def _refuse_if_huge(characters: int) -> None:
    if characters > _MAX_CHARACTERS:
        raise UnreadablePatchError(f"it has more than {_MAX_CHARACTERS:,} characters")


def _summary(findings: list[Finding]) -> str:
    """Each sort of finding once, with its first instance."""
    counts = Counter(finding.what for finding in findings)
    first = {finding.what: finding for finding in reversed(findings)}
    parts = []
    for what, count in counts.items():
        path, text = first[what].path[:120], first[what].text.strip()[:60]
        where = (f" {text!r}" if text else "") + (f" in {path}" if path else "")
        parts.append(what + where + (f" and {count - 1} more" if count > 1 else ""))
    return "; ".join(parts)
