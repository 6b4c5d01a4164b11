import runpy


def test_the_model_learns_to_think_less_when_less_is_allowed(root):
    import torch

    example = runpy.run_path(str(root / "examples/thinking_budget.py"))
    measure, threads = example["measure"], torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        torch.manual_seed(1)
        start = example["imitate"](250)
        policy = example["reinforce"](start, example["JUDGES"]["answer, then budget"], 40)
        before, tight, loose = (
            measure(start, 0, 200),
            measure(policy, 0, 200),
            measure(policy, 8, 200),
        )
    finally:
        torch.set_num_threads(threads)
    assert tight[1] > before[1] + 0.3
    assert loose[0] > tight[0] + 1
