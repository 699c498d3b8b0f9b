"""Puts a worker on Slack, SMS, WhatsApp and email. The command `wf-channels` runs it."""
