"""Pages that stand alone. They are whole without their script, which only adds conveniences."""
