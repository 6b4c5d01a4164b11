import runpy
import statistics


def test_the_search_agent_learns_to_search_and_a_plot_is_drawn(root, tmp_path):
    import torch

    example = runpy.run_path(root / "examples/search_agent.py")
    history = example["train"]("MT-GRPO", 0, 60)
    useless = [share for _, share in history]
    assert statistics.fmean(useless[-5:]) < statistics.fmean(useless[:5]) - 0.3
    example["plot"]({"MT-GRPO": torch.tensor([history])}, tmp_path / "plot.svg")
    assert "Answer accuracy" in (tmp_path / "plot.svg").read_text()
