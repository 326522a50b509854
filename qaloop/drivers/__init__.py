"""Reading and operating an app: one folder for each kind of app, behind one protocol."""
