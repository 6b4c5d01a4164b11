version: 1
type: calibrated
judge: {type: reward_model, model: ./model, inputs: v1, max_length: 64, weights: sha256-e02c4ff38384}
curve: {method: platt, slope: 3.540402925747985, intercept: 0.27606764604011225}
