"""What the routes of every feature share: errors, paging, uploads, access and the API document."""
