tasks:
  aspect: {kind: spans, weight: 2}
  opinion: {kind: spans, weight: 1}
  polarity: {kind: span_label, of: aspect, weight: 0.5, ignore: [conflict]}
sources:
  laptops: {dataset: semeval14-laptop}
select_by: [aspect_polarity_f1]
presets:
  paper:
    tasks: {aspect: {weight: 0.5}, opinion: {weight: 0.5}, polarity: {weight: 2}}
