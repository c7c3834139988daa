def in_handler(body, imports=""):
    """An Express route in which `given` comes from the request."""
    return f"""
        import express from "express";
        {imports}
        express().get("/", async (req, res) => {{
          const given = req.query.given;
          {body}
        }});
    """
