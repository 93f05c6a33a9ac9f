tasks:
  metaphor: {kind: tags, labels: [literal, metaphor], background: literal}
  pos: {kind: tags}
sources:
  vua: {dataset: vua}
select_by: [metaphor_f1]
presets:
  small:
    tasks: {pos: {weight: 0.2}}
    training: {num_train_epochs: 3}
    fine_tuning: {learning_rate: 5.0e-5, tower_learning_rate: 2.0e-4, min_steps: 20}
  base:
    tasks: {metaphor: {tune_threshold: true}, pos: {weight: 0.2}}
    training: {num_train_epochs: 3, average_epochs: 2, learning_rate: 1.0e-4, freeze_layers: 4}
