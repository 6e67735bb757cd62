- id: doorsign-lint
  name: doorsign lint
  description: Find mistakes in robots.txt
  entry: doorsign lint
  language: python
  files: (?i)(^|/)robots\.txt$
