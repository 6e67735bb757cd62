<?xml version="1.0" encoding="UTF-8"?>
<urlset><url><loc>https://example.com/a?b&amp;c</loc><lastmod>2026-03-01</lastmod></url></urlset>
