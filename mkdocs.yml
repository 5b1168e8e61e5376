site_name: sumparts
site_description: Word vectors made to be added up, as a gensim plugin

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.indexes, navigation.sections]

# A new page in one of the folders joins the navigation by itself.
nav:
  - index.md
  - tutorial.md
  - Guides:
      - guides/word2vec.md
      - guides/*.md
  - Reference:
      - reference.md
      - commands.md
      - file-format.md
  - Explanations:
      - model.md
      - explanations/*.md
  - Benchmarks:
      - benchmarks/index.md
      - benchmarks/word-vectors.md
      - benchmarks/*.md
  - "*.md"

validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn

plugins:
  - search
  - literate-nav
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: google
            docstring_options:
              returns_multiple_items: false
              warn_missing_types: false
              warn_unknown_params: false
            extensions: [tools/docstring_examples.py]
            filters: ["!^_"]
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_root_heading: true
            show_source: false

markdown_extensions:
  - mkdocs-click
  - pymdownx.highlight
  - pymdownx.superfences
  # So that Markdown which is right on GitHub is right here.
  - pymdownx.escapeall
  - toc:
      permalink: true
