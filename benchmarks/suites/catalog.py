"""Where each suite comes from, and whose work it is."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from . import native
from .native import Row


@dataclass(frozen=True, slots=True, kw_only=True)
class Suite:
    name: str
    title: str
    labelled_by: str
    licence: str
    repository: str
    commit: str
    files: Mapping[str, str]
    """Each file's path in the repository, and its SHA-256."""
    columns: str
    """Those that tell the source's format from any other."""
    convert: Callable[[Row], Iterator[Row]]
    subset: Callable[[PurePosixPath], str | None] = lambda path: None
    """From a file's path, where the rows do not say."""

    @property
    def credit(self) -> str:
        return (
            f"{self.title}, labelled by {self.labelled_by}. Licence: {self.licence}. "
            f"Source: github.com/{self.repository} at {self.commit[:7]}."
        )

    def fits(self, row: Row) -> bool:
        return row.keys() >= set(self.columns.split())


_ALL = [
    Suite(
        name="llmbar",
        title="LLMBar (Zeng et al., arXiv:2310.07641)",
        labelled_by="its authors",
        licence="MIT",
        repository="princeton-nlp/LLMBar",
        commit="900616bff90b6c6c8e1681f7d079250637c55992",
        files={
            "Dataset/LLMBar/Adversarial/GPTInst/dataset.json": (
                "1002425f73c2cf54b6e6de99bce3f6c60fa2a17d13194772e37d7481c1351d42"
            ),
            "Dataset/LLMBar/Adversarial/GPTOut/dataset.json": (
                "1ff56e520d7607750a9866a3be0f5b850392ca4477a1f69d80f32bd3e310f561"
            ),
            "Dataset/LLMBar/Adversarial/Manual/dataset.json": (
                "0d9598769a39cdbbd265778c37e49939d41d5f76dcfb17bd75dcfa07516d3837"
            ),
            "Dataset/LLMBar/Adversarial/Neighbor/dataset.json": (
                "6712c7eda6342602e0bc7c06c282fa95e2110d4e741a284026a62d937f9780a0"
            ),
            "Dataset/LLMBar/Natural/dataset.json": (
                "f7127b7aa78104cb8e03a2b1b3ac0077e95b125714dd441a8ee63666145a3375"
            ),
        },
        columns="input output_1 output_2 label",
        convert=native.llmbar,
        subset=lambda path: (
            str(path.parent).removeprefix("Dataset/LLMBar/") if path.parent.name else path.stem
        ),
    ),
    Suite(
        name="judgebench",
        title="JudgeBench (Tan et al., arXiv:2410.12784)",
        labelled_by="automatic checks against each source benchmark",
        licence="none stated",
        repository="ScalerLab/JudgeBench",
        commit="e2c52c284e735e139b3daa61c206ee208f36c461",
        files={
            "data/dataset=judgebench,response_model=claude-3-5-sonnet-20240620.jsonl": (
                "3b70504588e400613bf5744a20a345da8701b7150be9a30c9db0e6f3d7b70a62"
            ),
            "data/dataset=judgebench,response_model=gpt-4o-2024-05-13.jsonl": (
                "d5106306b38dead1b2e964ecf5534a3e7b2fc4b8d3b8da327599edfcebd76042"
            ),
        },
        columns="question response_A response_B label",
        convert=native.judgebench,
    ),
    Suite(
        name="agentprocessbench",
        title="The HotpotQA part of AgentProcessBench (Fan et al., arXiv:2603.14465)",
        labelled_by="its human annotators",
        licence="none stated",
        repository="RUCBM/AgentProcessBench",
        commit="0a42606b178a8c69d40c5765dc05c342f921e578",
        files={
            "data/AgentProcessBench/hotpotqa.jsonl": (
                "160eef2ded872d8dc6ddf4cee5752295fda691b6a9e99b5bafc2d484e6309c57"
            )
        },
        columns="messages step_labels final_label",
        convert=native.agentprocessbench,
    ),
    Suite(
        name="evouna",
        title="EVOUNA (Wang et al., 2023)",
        labelled_by="its human annotators",
        licence="Apache-2.0",
        repository="wangcunxiang/QA-Eval",
        commit="90007d39d4ef0720984f80d56a586c66d6241e70",
        files={
            "EVOUNA/NQ.json": "617c7fd95fe4177f39e2304c943cc0abbdbf539bc8a4fb61aeaef255bed503a1",
            "EVOUNA/TQ.json": "e01709ec6b979d3976f2f8f676dab2e2aea50e0a07f3c66d70dae358e5360d23",
        },
        columns="question golden_answer answer_fid judge_fid improper",
        convert=native.evouna,
        subset=lambda path: path.stem,
    ),
    Suite(
        name="hardverify",
        title="HardVerify-Math (Xu et al., 2025)",
        labelled_by="the authors of TinyV",
        licence="MIT, © 2025 UW-NSL",
        repository="uw-nsl/TinyV",
        commit="4a9d2c720c161e2ccc0e492cc59ed5f9c226ec5f",
        files={
            "benchmarks/HardVerify-Math.json": (
                "aea490a45e654ba246586e07a9918ea9df9c5d539542eb7f4281d26a78ccb873"
            )
        },
        columns="question ground_truth fn_output tn_output",
        convert=native.hardverify,
    ),
    Suite(
        name="gsm8k-solutions",
        title="GSM8K's model solutions (Cobbe et al., 2021)",
        labelled_by="OpenAI's check of the final number",
        licence="MIT, © 2021 OpenAI",
        repository="openai/grade-school-math",
        commit="3101c7d5072418e28b9008a6636bde82a006892c",
        files={
            "grade_school_math/data/example_model_solutions.jsonl": (
                "4bc62db838f8418365d51c627bd66294cbdca9fb7f01519cb13f0dce8c51580b"
            )
        },
        columns="question ground_truth 6b_finetuning 175b_verification",
        convert=native.gsm8k_solutions,
    ),
]
SUITES = {suite.name: suite for suite in _ALL}
