import runpy
import statistics


def test_the_search_agent_learns_to_search_and_a_plot_is_drawn(root, tmp_path):
    import torch

    example = runpy.run_path(str(root / "examples/search_agent.py"))
    history = example["train"]("MT-GRPO", 0, 60)
    useless = [share for _, share in history]
    assert statistics.fmean(useless[-5:]) < statistics.fmean(useless[:5]) - 0.3
    example["plot"]({"MT-GRPO": torch.tensor([history])}, tmp_path / "plot.svg")
    assert "Answer accuracy" in (tmp_path / "plot.svg").read_text()


def test_the_agent_of_several_hops_learns_under_progress_and_a_plot_is_drawn(root, tmp_path):
    import torch

    example = runpy.run_path(str(root / "examples/search_hops.py"))
    history = torch.tensor(example["train"]("noisy", "progress", 0, 25))
    (accuracy, wasted, _), (before, wasted_before, _) = history[-5:].mean(0), history[:5].mean(0)
    assert accuracy > before + 0.2 and wasted < wasted_before - 1
    example["plot"]({("noisy", "progress"): history[None]}, tmp_path / "plot.svg")
    assert "Wasted turns" in (tmp_path / "plot.svg").read_text()
