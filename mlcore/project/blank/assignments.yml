# How `mlcore bundle` packs each assignment.
# One that is not here gets one archive, with its report and its programs.
