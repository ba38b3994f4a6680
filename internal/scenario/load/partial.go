package load

// CheckKeys returns the errors in a document's keys. It opens no traffic and no profile.
func (d Document) CheckKeys() error {
	file, err := d.parse()
	if err != nil {
		return err
	}
	d.newReader(&files{folder: d.Folder, uploads: d.Uploads}).readKeys(file.Root())
	return file.Err()
}

// Traffic loads only the document's workloads. They need no lengths.
func (d Document) Traffic() (*Scenario, error) {
	d.trafficOnly = true
	return d.Load()
}
