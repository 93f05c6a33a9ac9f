# Laptops with the paper's labels, loss weights and four blocks, on a base-size encoder.
preset: base
encoder: sentence-transformers/all-mpnet-base-v2
tasks:
  aspect: {kind: spans, weight: 0.5}
  opinion: {kind: spans, weight: 0.5}
  polarity: {kind: span_label, of: aspect, weight: 2, ignore: [conflict], background: neutral}
sources:
  laptops: {dataset: semeval14-laptop}
select_by: [aspect_polarity_f1]
num_blocks: 4
training: {num_train_epochs: 6, learning_rate: 1.0e-4, freeze_layers: 4}
