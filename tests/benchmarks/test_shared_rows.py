"""Judges that skipped different rows are compared on the same ones."""

import json

from fairturn.benchmarks import bench


def test_a_judge_that_skips_the_rows_it_would_miss_does_not_lead(tmp_path):
    rows = [
        {"prompt": f"q{n}", "completion": "a", "label": True}
        | {"recorded": {"all": n < 4} | ({"some": True} if n < 4 else {})}
        for n in range(10)
    ]
    (file := tmp_path / "gold.jsonl").write_text("\n".join(map(json.dumps, rows)))
    result = bench(file, "recorded:*")
    shared = result.as_json()["shared"]
    assert shared["rows"] == 4
    assert shared["accuracy"]["all"]["value"] == shared["accuracy"]["some"]["value"] == 1
    assert "on the 4 that both scored" in str(result)
    assert "shared" not in bench(file, "recorded:all").as_json()
    result.write_report(tmp_path / "page.html")
    assert '"flags":["wrong"]' in (page := (tmp_path / "page.html").read_text())
    assert '"flags":["wrong","split"]' not in page
