- id: doorsign-lint
  name: doorsign lint
  description: Find mistakes in robots.txt
  entry: packaging/run-wheel lint
  # With `python`, pre-commit would compile this repository.
  language: script
  require_serial: true
  files: (?i)(^|/)robots\.txt$
