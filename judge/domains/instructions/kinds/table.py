"""Every built-in kind, by the name that data sets give it."""

from . import ifbench_formats, ifbench_sentences, ifbench_tasks, ifbench_words, ifeval, ifevalg
from .arguments import Check

KINDS: dict[str, Check] = {
    **ifeval.KINDS,
    **ifbench_words.KINDS,
    **ifbench_sentences.KINDS,
    **ifbench_formats.KINDS,
    **ifbench_tasks.KINDS,
    **ifevalg.KINDS,
    **ifevalg.TASKS,
}

TASKS = {*ifbench_tasks.KINDS, *ifevalg.TASKS, "detectable_format:constrained_response"}
"""The kinds that say what the reply is, so that a reply which meets one has content."""
