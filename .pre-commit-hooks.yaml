- id: crossguard
  name: crossguard
  description: Review the security of TypeScript and JavaScript, across files
  language: python
  entry: crossguard review --pre-commit
  args: [--no-model]
  # The names tell a commit from --all-files. Those without a suffix may be Node programs.
  files: (?i)\.([cm]?[jt]s|[jt]sx|vue|svelte|astro)$|(^|/)[^./]+$
  # A deletion or an edited tsconfig can expose a route too.
  always_run: true
  require_serial: true
  # Otherwise a run that passes would hide its warnings.
  verbose: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"
