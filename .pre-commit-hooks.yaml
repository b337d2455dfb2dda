- id: denylens-check
  name: denylens check
  description: Refuse a commit whose workloads OpenShift would not admit. It needs denylens on PATH.
  entry: recipes/denylens-pre-commit
  language: script
  # A commit that only deletes a grant has no file to match.
  always_run: true
  pass_filenames: false
