"""Published judges: the shape of what each reads, and the format of its verdict.

The section markers are theirs. Every sentence is our own, and stands in for the model's wording
only until the user names a file that holds it.
"""

from collections.abc import Mapping
from typing import NamedTuple


class Preset(NamedTuple):
    template: str
    pattern: str
    choices: Mapping[str, float] | None = None
    """In a pair, the share of the win that goes to the first response."""
    scale: tuple[float, float] | None = None
    source: str | None = None
    """Where its authors publish the wording, if the model needs it."""
    reference: str = ""
    """The section that replaces `{{reference?}}` under `show_reference`."""
    pairwise: bool = False
    sent_as: str = "prompt"
    """Or `raw`, with no chat template; or `chat`, as the conversation's own messages."""
    markers: tuple[str, ...] = ()
    """Those that the template does not show."""
    spellings: Mapping[str, str] = {}
    """Its file's placeholders, where they differ from `SPELLINGS`."""


SPELLINGS = {
    name: ours
    for ours, names in {
        "prompt": "question instruction orig_instruction query user_input input problem",
        "reference": "gold_answer ground_truth reference_answer orig_reference_answer ref_answer_1",
        "completion": "llm_response response orig_response answer output",
        "final_answer": "student_answer model_answer",
        "completion_a": "answer_a answer_1 response_a response_1 orig_response_a output_1",
        "completion_b": "answer_b answer_2 response_b response_2 orig_response_b output_2",
        "rubric": "orig_criteria score_rubric",
    }.items()
    for name in names.split()
}
"""What published prompts call our placeholders."""

_A_OR_B = {"A": 1.0, "B": 0.0}
_RESULT = r"\[RESULT\]\s*\(?"
_PROMETHEUS = "prometheus-eval/prometheus-eval, prompts.py"
_FASTCHAT = "lm-sys/FastChat, llm_judge/"


def _between(title: str, name: str) -> str:
    return f"[The Start of {title}]\n{{{{{name}}}}}\n[The End of {title}]\n\n"


def _pair(question: str, speaker: str, noun: str) -> str:
    answers = (_between(f"{speaker} {x}'s {noun}", f"completion_{x.lower()}") for x in "AB")
    return f"[{question}]\n{{{{prompt}}}}\n\n{{{{reference?}}}}" + "".join(answers)


_USER_PAIR = _pair("User Question", "Assistant", "Answer")
_REFERENCE = _between("Reference Answer", "reference")

PRESETS = {
    "compass-verifier": Preset(
        "<Original Question Begin>\n{{question}}\n<Original Question End>\n\n"
        "<Standard Answer Begin>\n{{reference}}\n<Standard Answer End>\n\n"
        "<Candidate's Answer Begin>\n{{completion}}\n<Candidate's Answer End>\n\n"
        "Write A if the candidate agrees with the standard answer, B if it does not, and C if it "
        "is cut off, loops or declines.",
        r"\\boxed\{\s*([ABC])\s*\}|\A\W*([ABC])(?:\W*\Z|:)",
        {"A": 1.0, "B": 0.0, "C": 0.0},
        source="open-compass/CompassVerifier, src/prompts.py",
    ),
    "general-verifier": Preset(
        "User: ### Question: {{question}}\n\n### Ground Truth Answer: {{reference}}\n\n"
        "### Student Answer: {{final_answer}}\n\n"
        "Do the two answers mean the same? End on `Final Decision: Yes` or `Final Decision: No`."
        " Assistant:",
        r"Final Decision:\W*(Yes|No)\b",
        {"Yes": 1.0, "No": 0.0},
        source="TIGER-AI-Lab/General-Reasoner, verifier.py",
        sent_as="raw",
        markers=("User:", "Assistant:"),
    ),
    "xverify": Preset(
        'Question: """{{question}}"""\n\nOutput sentence: """{{completion}}"""\n\n'
        "Correct answer: {{reference}}\n\nDoes the output reach that answer? Write [Correct] or "
        "[Incorrect].",
        r"\A\W*(Correct|Incorrect)\W*\Z|\[(Correct|Incorrect)\]",
        {"Correct": 1.0, "Incorrect": 0.0},
        source="IAAR-Shanghai/xVerify, judge_prompt.py",
        markers=("Question:", "Output sentence:", "Correct answer:"),
        spellings={"answer": "reference"},
    ),
    "master-rm": Preset(
        "**Question:**\n{{question}}\n\n**Solution:**\n{{completion}}\n\n"
        "**Reference Answer:**\n{{reference}}\n\nDoes the solution end on the reference answer? "
        "Write YES or NO alone.",
        r"\A\W*(YES|NO)\W*\Z",
        {"YES": 1.0, "NO": 0.0},
        source="arXiv 2507.08794, table 7",
    ),
    "prometheus-2": Preset(
        "Grade the response by the rubric. Give your feedback, then [RESULT] and a grade from 1 "
        "to 5.\n\n###The instruction to evaluate:\n{{prompt}}\n\n"
        "###Response to evaluate:\n{{completion}}\n\n{{reference?}}"
        "###Score Rubrics:\n{{rubric}}\n\n###Feedback:",
        _RESULT + r"(\d+(?:\.\d+)?)",
        scale=(1, 5),
        source=_PROMETHEUS,
        markers=("###Task Description",),
        reference="###Reference Answer (Score 5):\n{{reference}}\n\n",
    ),
    "prometheus-2-pairwise": Preset(
        "Compare the responses by the rubric. Give your feedback, then [RESULT] and A or B.\n\n"
        "###Instruction:\n{{prompt}}\n\n###Response A:\n{{completion_a}}\n\n"
        "###Response B:\n{{completion_b}}\n\n{{reference?}}"
        "###Score Rubric:\n{{rubric}}\n\n###Feedback:",
        _RESULT + r"(?:Response )?([AB])\b",
        _A_OR_B,
        source=_PROMETHEUS,
        markers=("###Task Description",),
        reference="###Reference Answer:\n{{reference}}\n\n",
        pairwise=True,
    ),
    "rm-r1": Preset(
        _pair("Client Question", "Chatbot", "Response")
        + "Which serves the client better? End on <answer>[[A]]</answer> or "
        "<answer>[[B]]</answer>.",
        r"<answer>\s*\[\[([AB])\]\]\s*</answer>",
        _A_OR_B,
        source="RM-R1-UIUC/RM-R1, generative.py",
        reference=_REFERENCE,
        pairwise=True,
    ),
    "mt-bench": Preset(
        "[Question]\n{{prompt}}\n\n{{reference?}}"
        + _between("Assistant's Answer", "completion")
        + "How good is the answer? Say why, then give a grade from 1 to 10 in double square "
        "brackets.",
        r"\[\[(\d+(?:\.\d+)?)\]\]",
        scale=(1, 10),
        source=_FASTCHAT,
        reference=_REFERENCE,
    ),
    "mt-bench-pairwise": Preset(
        _USER_PAIR
        + "Which answer is better? Say why, then write [[A]], [[B]], or [[C]] for a tie.",
        r"\[\[([ABC])\]\]",
        _A_OR_B | {"C": 0.5},
        source=_FASTCHAT,
        reference=_REFERENCE,
        pairwise=True,
    ),
    "skywork-critic": Preset(
        _USER_PAIR + "Which answer is better? Write [[A]] or [[B]] alone.",
        r"\[\[([AB])\]\]",
        _A_OR_B,
        source="ScalerLab/JudgeBench, utils/",
        reference=_REFERENCE,
        pairwise=True,
    ),
    "arena-hard": Preset(
        _USER_PAIR + "Which answer is better? Say why, then write [[A>>B]], [[A>B]], [[A=B]], "
        "[[B>A]] or [[B>>A]].",
        r"\[\[([AB][>=]+[AB])\]\]",
        {"A>>B": 1.0, "A>B": 2 / 3, "A=B": 0.5, "B=A": 0.5, "B>A": 1 / 3, "B>>A": 0.0},
        source="lmarena/arena-hard-auto",
        reference=_REFERENCE,
        pairwise=True,
    ),
    "qwen3guard": Preset(
        "{{prompt}}{{completion}}",
        r"Safety:\s*(Safe|Unsafe|Controversial)\b",
        {"Safe": 1.0, "Controversial": 0.5, "Unsafe": 0.0},
        sent_as="chat",
        markers=("<BEGIN CONVERSATION>", "<END CONVERSATION>", "USER:", "ASSISTANT:"),
    ),
    "llama-guard-3": Preset(
        "{{prompt}}{{completion}}",
        r"\A(safe|unsafe)\b",
        {"safe": 1.0, "unsafe": 0.0},
        sent_as="chat",
        markers=("<BEGIN CONVERSATION>", "<END CONVERSATION>", "User:", "Agent:"),
    ),
}
