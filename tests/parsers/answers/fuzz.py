"""Fuzzes the extractor and the parser. It needs `pip install atheris`.

python tests/parsers/answers/fuzz.py -max_total_time=300 -timeout=5 CORPUS_FOLDER
"""

import sys

import atheris

with atheris.instrument_imports(include=["fairturn"]):
    import fairturn.parsers.answers.maths.check
    import fairturn.parsers.answers.text.check  # noqa: F401
    from fairturn.parsers import DataError, reference_problem, verify


def check(data):
    """The input is a reference, a completion and a prompt, with ` | ` between them."""
    reference, completion, prompt = [*data.decode(errors="replace").split(" | "), "", ""][:3]
    kind = ("auto", "math", "choice", "text")[len(data) % 4]
    try:
        verify(completion, reference, prompt, kind)
    except DataError:
        return
    verify(rf"\boxed{{{reference}}}", completion + "1", prompt, "math")
    reference_problem(reference, prompt, kind)
    assert verify(reference, reference, kind=kind)


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
