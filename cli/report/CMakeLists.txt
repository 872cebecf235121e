add_layer(report USES log_readers routines)
embed_text(report page.css page.html)
