# `make docs` builds the site. It asks nothing of any other host, so it has no web fonts, and no
# repo_url, with which the theme would call GitHub.
site_name: fairturn
site_description: Rewards for RL on language models.
site_dir: build/site
use_directory_urls: false  # The pages then also open from disk. Search needs `make docs-serve`.
hooks: [tools/site_hooks.py]
watch: [README.md]

strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
not_in_nav: /source/

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.top, search.highlight, toc.follow]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default, primary: blue grey}
    - {media: "(prefers-color-scheme: dark)", scheme: slate, primary: blue grey}
extra_css: [site.css]

plugins:
  - search:
      separator: '[\s\-,:!=\[\]()"`/]+|\.(?!\d)'

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - tables
  - toc: {permalink: true, toc_depth: 3}

nav:
  - Home: index.md
  - Start:
      - tutorial.md
      - install.md
      - Recipes:
          - recipes/maths.md
          - recipes/mix.md
          - recipes/search.md
          - recipes/coding.md
          - recipes/writing.md
          - recipes/cost.md
          - recipes/migrating.md
      - limits.md
  - Judges:
      - judges.md
      - specs.md
      - custom_judge.md
      - Rules:
          - verifier.md
          - code.md
          - sandbox.md
          - instructions.md
          - checks.md
          - budget.md
          - restraint.md
      - LLM judges:
          - llm.md
          - presets.md
          - providers.md
          - tools.md
          - images.md
  - Training:
      - training.md
      - trainers.md
      - turns.md
      - steps.md
      - advantages.md
      - difficulty.md
  - Measuring:
      - bench.md
      - suites.md
      - audit.md
      - watch.md
      - reports.md
      - labels.md
      - benchmarks.md
  - Improving:
      - loop.md
      - tune.md
      - calibration.md
      - reward_model.md
      - generative.md
  - Serving:
      - serving.md
      - scale.md
      - ray.md
  - Reference:
      - Spec fields: reference/specs.md
      - Commands: reference/commands.md
      - Python: reference/python.md
      - Data files: data.md
      - rollouts.md
      - families.md
  - Contributing:
      - contributing.md
      - architecture.md
