version: 1
type: calibrated
judge: {type: reward_model, model: ., inputs: v2, use_reference: true, max_length: 64,
  weights: sha256-0afdb07ba912}
curve: {method: platt, slope: 1.3624548389838194, intercept: 0.7077182343500966}
