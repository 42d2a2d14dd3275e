site_name: war-env
strict: true

theme:
  name: material
  font: false
  palette: {primary: teal}
  features: [content.code.copy, navigation.sections, navigation.footer, toc.integrate]

nav:
  - index.md
  - Guide:
      - guide/1-play.md
      - guide/2-env.md
      - guide/3-train.md
      - guide/4-evaluate.md
      - guide/5-exploitability.md
      - guide/6-agent.md
      - guide/7-learner.md
  - How to:
      - how-to/trainers.md
      - how-to/jax-and-gpus.md
      - how-to/open-spiel.md
      - how-to/populations.md
      - how-to/language-models.md
      - how-to/sweeps.md
      - how-to/class.md
      - how-to/table.md
  - Methods and results:
      - methods/solving.md
      - methods/exploitability.md
      - methods/learners.md
      - methods/baselines.md
      - methods/adaptive.md
      - methods/measuring.md
      - methods/results.md
      - methods/speed.md
  - Reference:
      - reference/install.md
      - reference/commands.md
      - Config keys and presets: reference/config.md
      - API: reference/api.md
      - reference/games.md
      - reference/environments.md
      - reference/agents.md
      - reference/runs.md
      - reference/table.md
      - reference/formats.md
      - reference/limits.md
      - reference/glossary.md
      - reference/architecture.md

validation: {omitted_files: warn, unrecognized_links: warn, anchors: warn}

markdown_extensions:
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

extra_css: [site.css]

# What running the notebook in place leaves behind.
exclude_docs: |
  /runs/
  /report/
  /*.py
  /*.yaml
