exeat_folder(audit USES base store LINKS PkgConfig::libzstd)
exeat_embed(audit report_files present/report.css)
