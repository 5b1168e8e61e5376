site_name: sumparts
site_description: Word vectors made to be added up, as a gensim plugin

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.indexes, navigation.sections]

# With no nav, every page is listed under its folder.
validation:
  anchors: warn
  unrecognized_links: warn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  # So that Markdown which is right on GitHub is right here.
  - pymdownx.escapeall
  - toc:
      permalink: true
