add_layer(report USES log_readers)
embed_text(report page.css page.html)
