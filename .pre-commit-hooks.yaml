- id: crossguard
  name: crossguard
  description: Review the security of staged TypeScript and JavaScript, across files
  language: python
  entry: crossguard review --staged
  args: [--no-model]
  # A deletion or an edited tsconfig can expose a route, so the hook finds the change itself.
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"
