- id: subagentd
  name: subagentd
  description: Report subagent files that a coding tool would drop, cut short or misread
  # This is `check`, but a file named `-x.md` is not taken for a flag.
  entry: subagentd pre-commit
  language: python
  # Every file is passed, since settings and links can make any of them matter. Others are skipped in silence.
  types: []
  types_or: [file, symlink]
  require_serial: true
