<feed><entry><link href="/a"/><updated>2026-03-01</updated></entry></feed>
