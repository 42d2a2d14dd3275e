site_name: war-env
strict: true

theme:
  name: material
  font: false
  palette: {primary: teal}
  features: [content.code.copy, navigation.sections]

nav:
  - index.md
  - Tutorial: tutorial.ipynb
  - Games: [tactic.md, blitz.md, classic.md, goofspiel.md, related-games.md, environments.md, functional.md]
  - Using it: [agents.md, adaptive.md, training.md, own-learner.md, solver.md, populations.md, baselines.md, language-models.md, experiments.md, play.md]
  - Figures: [results.md, speed.md]
  - Reference: [glossary.md, api.md, formats.md, limits.md, architecture.md]

validation: {omitted_files: warn, unrecognized_links: warn, anchors: warn}

markdown_extensions:
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

extra_css: [site.css]
hooks: [scripts/notebook_pages.py]

# What running the tutorial in place leaves behind.
exclude_docs: /runs/
