"""The manual as a site: sphinx-build -W docs site"""

project = html_title = "koshima"
extensions = ["myst_parser"]
myst_heading_anchors = 3
highlight_language = "none"
html_theme = "furo"
html_show_copyright = html_copy_source = False
