exeat_folder(admin USES gateway launcher)

exeat_embed(admin console_files console/*)
exeat_embed(admin description_files openapi.json)
