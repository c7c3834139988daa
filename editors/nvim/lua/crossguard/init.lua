return { statusline = require("crossguard.status").line }
