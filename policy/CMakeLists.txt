exeat_folder(policy USES inspect)
