"""CSV files that were joined end to end."""

import pytest

FIRST = "question,output,gold\nq1,a1,r1\n"
ROWS = [("q1", "a1", "r1"), ("q2", "a2", "r2")]


@pytest.mark.parametrize(
    "second",
    [
        "QUESTION,OUTPUT,GOLD\nq2,a2,r2\n",
        '\ufeff"question","output","gold"\r\n"q2","a2","r2"\r\n',
        "gold,output,question\nr2,a2,q2\n",
        "gold, output, question\nr2, a2, q2\n",
        "Model,Ground Truth,Prompt,Response\nm,r2,q2,a2\n",
        "question,model,output,gold\nq2,m,a2,r2\n",
        ",question,output,gold\n0,q2,a2,r2\n",
        '"gold";"output";"question"\nr2;a2;q2\n',
        "output\tgold\tquestion\na2\tr2\tq2\n",
    ],
)
def test_a_header_is_never_a_row_and_later_rows_follow_it(read, second):
    assert read(FIRST + second + FIRST, "all.csv") == [*ROWS, ROWS[0]]


@pytest.mark.parametrize("header", ["gold,output,question", '\ufeff"GOLD","OUTPUT","QUESTION"'])
def test_so_it_is_after_a_file_with_no_last_line_break(read, header):
    assert read(f"{FIRST.rstrip()}{header}\nr2,a2,q2\n", "all.csv") == ROWS


def test_so_it_is_with_columns_that_the_user_names(read):
    table = "said,note\na,x\nNOTE,SAID\ny,b\n"
    assert [row[1] for row in read(table, "all.csv", columns={"completion": "said"})] == ["a", "b"]


@pytest.mark.parametrize(
    "row",
    [
        "Opposite of question?,answer,answer",
        "Another word for reply?,response,answer",
        "question,answer,answer",
        'q,"x|question|output|gold|y",r',
        'q,"As a table:\ngold,output,question\n1,2,3",r',
    ],
)
def test_a_row_that_uses_the_same_words_is_a_row(read, row):
    rows = read(f"{FIRST}{row}\nq2,a2,r2\n", "all.csv")
    assert (len(rows), rows[-1]) == (3, ROWS[1])


def test_lines_keep_their_numbers(salvage):
    _, [error] = salvage(f"{FIRST}gold;output\nr;a\n1;2;3\n", "all.csv")
    assert "line 5: 3 cells under 2" in error
