- id: denylens-check
  name: denylens check
  description: Refuse a commit whose workloads OpenShift would not admit. It needs denylens on PATH.
  entry: recipes/denylens-pre-commit
  language: script
  files: \.(ya?ml|json)$
  pass_filenames: false
